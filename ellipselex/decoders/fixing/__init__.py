"""Fixing: steering to the flaws of a mask, and proposing a local change for each.

Parts. A possible flaw is a connected piece by which some other mask differs from the cut-out. There are about two
thousand, cut from:

- the guided method's regions and SAM's proposals, once for a picture;
- at the first question, SAM's masks for the cut-out's box, for that box with each side moved and for points along the
  edge, and regions at the cut-out's own scale;
- after each change, its holes, loose pieces, dents and bumps, and looser and tighter cuts of SAM's mask;
- when the person sees a flaw in a small area, the regions of that crop and SAM's masks for its likeliest points.

SAM is prompted on the picture's one encoding. All of a mask's pinholes make one part, and so do all its crumbs. Before
a change is shown, SAM traces it closely, and its fraying and pinholes go.

Prior. A small network gives each part's chance of being a flaw, from its size, shape and colours, SAM's logits and
features, and the votes of other masks. It was fitted to SAM's masks from one click on training images of COCO and VOC:

    python -m ellipselex_simulate.fit_fixing ellipselex/decoders/fixing/prior.json coco-train:100 voc:85

Belief. Each answer is a noisy test of whether any of some parts is a flaw (`belief`). After a change, the parts are
found again and all answers are weighed against them. The change itself becomes a part, so one that was accepted by
mistake is asked about again. Error rates are carried through fixing, but not learned from it.

Questions. A likely change is proposed at once, and otherwise a rectangle halves the search (`choice`). For someone who
scans, it becomes a sweep of two or three that grow. A weak answer adds to the next: a change is asked about up to three
times, until the odds pass about 4 to 1. A refused change is never proposed again, even at a later stage. One that holds
it, or that undoes an accepted change, comes only after the person has seen a flaw there. If the refusal was a slip, the
place is then offered in halves.
"""
