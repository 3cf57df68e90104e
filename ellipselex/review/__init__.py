"""Labelling a whole picture, by asking about the objects that the models propose.

Proposals (detected.py, resemblance.py). A proposal is an outline with a label. It is right if it has a true object's
label, and an F1 of 0.7 or more with it. A small network gives the chance of that. For the detector's proposals it reads
each view's support for the label, SAM's scores, and how far other outlines agree. For the examples' it reads the
cosines between the examples and the mean of DINOv2's features in and around the region, and how their sizes and shapes
compare. Those regions are SAM's usual ones, those of any proposers, and SAM's masks for the patches most like an
example. DINOv2 sees a picture as about 1,000 patches.

Finding more (extras.py). The detector also runs on the mirrored picture and on four overlapping tiles of each section,
cut at full size. The views' boxes for one object are averaged, and SAM outlines them. That finds more small objects,
and agreement between the views tells which proposals to trust.

Rivals (context.py). Of the proposals for one object, only the best is in play. If it is accepted, the others are
skipped. If it is rejected, a second network rates them again, which may bring up another label or outline. That network
also raises or lowers the picture's other proposals when verdicts surprise it.

Group testing (belief.py, choice.py). The posterior is exact over the proposals that have been shown and have no
verdict, ten at most. A group starts with the likeliest, and grows while the answer's information does. Each member must
stay at least 5.5% of the view's longer side, so that it can be judged by eye.

Finishing (finishing.py). An outline is finished as a selection's is, before it is first shown. It also loses separate
pieces under 6% of its largest, and what lies on an earlier object of the same label.

Verdicts (choice.py). A proposal is accepted when a yes leaves its chance at 0.975 or more. That rises for a person who
errs on more than one answer in ten, to 0.992 at one in four, and further if the rate is only an estimate. It is
rejected, or never shown, under 1 in 11, or 1 in 18 with no detector.

`python -m ellipselex_simulate.fit_review` fits all the networks, in networks.json. The shipped ones are from COCO's
training images (Lin et al. 2014). The detector has seen those, so its networks' log-odds are shrunk and lowered after
fitting.
"""
