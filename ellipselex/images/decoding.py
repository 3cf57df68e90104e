"""One decoder for each family of formats. The less common libraries load only when a file needs them."""

import logging
import os
from contextlib import suppress
from typing import Any, BinaryIO

import numpy as np
from PIL import Image as Pillow

from ellipselex.arrays import Array
from ellipselex.errors import EllipselexError
from ellipselex.images.orientation import orientation_tag
from ellipselex.images.samples import MAX_PIXELS, Samples, check_size, split_alpha

PILLOW_FORMATS = "JPEG", "PNG", "WEBP", "BMP", "GIF", "TIFF", "AVIF"
_LARGE_JPEG = 4_000_000  # pixels, from which loading another library pays
_START_OF_SCAN, _END_OF_IMAGE = b"\xff\xda", b"\xff\xd9"

# With no handler, their remarks on a bad file would be printed beside our one line.
for _library in "PIL", "imagecodecs", "tifffile":
    logging.getLogger(_library).addHandler(logging.NullHandler())


def decode_common(file: BinaryIO, *, least_side: int | None = None) -> Samples:
    """Whatever has 8 bits a channel or fewer, and 16-bit PNG. A JPEG may come reduced as far as `least_side`."""
    try:
        opened = Pillow.open(file, formats=PILLOW_FORMATS)
    except Pillow.DecompressionBombError as error:
        raise EllipselexError(f"it is too large: the limit is {MAX_PIXELS // 10**6} megapixels") from error
    check_size(opened.height, opened.width)
    if least_side:
        opened.draft(None, (least_side, least_side))
    elif (colours := _large_jpeg(opened, file)) is not None:
        return Samples(colours, None, orientation_tag(opened), opened.info.get("icc_profile"))
    opened.load()  # This also turns a TIFF upright, and drops its tag.
    profile, orientation = opened.info.get("icc_profile"), orientation_tag(opened)
    if opened.format == "PNG" and _png_depth(file) == 16:
        import imagecodecs  # Pillow keeps only the high byte of each colour

        file.seek(0)
        return Samples(*split_alpha(imagecodecs.png_decode(file.read())), orientation, profile)
    if opened.mode == "CMYK":
        return Samples(np.asarray(opened), None, orientation, profile)
    mode = ("L" if opened.mode in ("1", "L", "LA") else "RGB") + ("A" if opened.has_transparency_data else "")
    pixels = np.asarray(opened if opened.mode == mode else opened.convert(mode))
    return Samples(*split_alpha(pixels), orientation, profile)


def _large_jpeg(opened: Pillow.Image, file: BinaryIO) -> Array | None:
    """Pillow's pixels, which it takes as long to copy into an array as to decode. None leaves the file to it."""
    if not (opened.format in ("JPEG", "MPO") and opened.mode == "RGB" and opened.height * opened.width > _LARGE_JPEG):
        return None
    import imagecodecs

    file.seek(0)
    content = file.read()
    if content.rfind(_END_OF_IMAGE) > content.rfind(_START_OF_SCAN):  # or this decoder would fill the rest with grey
        with suppress(imagecodecs.Jpeg8Error):
            return imagecodecs.jpeg8_decode(content, outcolorspace="RGB")
    return None


def _png_depth(file: BinaryIO) -> int:
    file.seek(24)
    return file.read(1)[0]


def decode_heif(file: BinaryIO) -> Samples:
    import pillow_heif

    image = pillow_heif.open_heif(file)
    check_size(image.size[1], image.size[0])
    # The decoder has made the turn that the container asks for. The EXIF tag only repeats it.
    profile, premultiplied = image.info.get("icc_profile"), image.premultiplied_alpha
    return Samples(*split_alpha(np.array(image)), profile=profile, premultiplied=premultiplied)


def decode_tiff(file: BinaryIO) -> Samples:
    """The first page."""
    from tifffile import EXTRASAMPLE, PHOTOMETRIC, TiffFile

    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    with TiffFile(file) as tiff:
        page = tiff.pages.first
        check_size(page.imagelength, page.imagewidth)
        if page.is_dng or (page.is_reduced and page.subifds):
            raise EllipselexError("it is a camera's raw file; export it as JPEG or TIFF first")
        if page.imagedepth > 1 or page.samplesperpixel * page.imagelength * page.imagewidth > 5 * MAX_PIXELS:
            raise EllipselexError(f"it is a volume of shape {page.shape}; export one slice as an image first")
        ends = [start + length for start, length in zip(page.dataoffsets, page.databytecounts, strict=True)]
        if max(ends) > size:
            raise EOFError
        grey = {PHOTOMETRIC.MINISBLACK: 1, PHOTOMETRIC.MINISWHITE: 1}
        channels = (grey | {PHOTOMETRIC.RGB: 3, PHOTOMETRIC.SEPARATED: 4}).get(PHOTOMETRIC(page.photometric))
        if channels is None:  # a palette, YCbCr or Lab
            return decode_common(file)
        array = page.asarray(squeeze=False)  # (planes, depth, H, W, channels), with one plane or one channel
        array = np.moveaxis(array[:, 0], 0, -1).reshape(page.imagelength, page.imagewidth, -1)
        if 1 < page.bitspersample < 8:
            array = (array * (255 / (2**page.bitspersample - 1))).round().astype(np.uint8)
        extra = page.extrasamples[0] if page.extrasamples else EXTRASAMPLE.UNSPECIFIED
        # Scientific software stores colour as three unnamed bands.
        channels = 3 if array.shape[2] == 3 and extra == EXTRASAMPLE.UNSPECIFIED else channels
        return Samples(
            array[..., :channels],
            None if extra == EXTRASAMPLE.UNSPECIFIED else array[..., channels],
            page.tags.valueof("Orientation"),
            page.tags.valueof("InterColorProfile"),
            inverted=page.photometric == PHOTOMETRIC.MINISWHITE,
            premultiplied=extra == EXTRASAMPLE.ASSOCALPHA,
            no_data=page.nodata if "GDAL_NODATA" in page.tags else None,
        )


def decode_dicom(file: BinaryIO) -> Samples:
    try:
        import pydicom
        from pydicom.pixels.processing import apply_color_lut, apply_modality_lut
    except ImportError as error:
        raise EllipselexError('it is a DICOM file, which needs an extra: pip install "ellipselex[dicom]"') from error

    scan = pydicom.dcmread(file, defer_size="1 MB", force=True)
    if "Rows" not in scan:
        raise EllipselexError("it holds no DICOM image, or is truncated")
    check_size(scan.Rows, scan.Columns)
    if (frames := int(scan.get("NumberOfFrames") or 1)) > 1:
        raise EllipselexError(f"it has {frames} frames, and only single-frame DICOM is read")
    pixels, kind = _dicom_pixels(scan), scan.PhotometricInterpretation
    if kind == "PALETTE COLOR":
        return Samples(*split_alpha(apply_color_lut(pixels, scan)))
    if not kind.startswith("MONOCHROME"):
        return Samples(pixels, profile=scan.get("ICCProfile"))
    values = pixels > 0 if scan.BitsAllocated == 1 else apply_modality_lut(pixels, scan)
    if (padding := scan.get("PixelPaddingValue")) is not None:
        values = np.where(pixels == padding, np.nan, values)
    return Samples(np.atleast_3d(values), inverted=kind == "MONOCHROME1")


def _dicom_pixels(scan: Any) -> Any:
    from pydicom import uid
    from pydicom.pixels.decoders.base import get_decoder

    bare = {(True, True): uid.ImplicitVRLittleEndian, (False, False): uid.ExplicitVRBigEndian}
    if not scan.file_meta.get("TransferSyntaxUID"):  # old files start with the data set itself
        scan.file_meta.TransferSyntaxUID = bare.get(scan.original_encoding, uid.ExplicitVRLittleEndian)
    syntax = scan.file_meta.TransferSyntaxUID
    try:
        return scan.pixel_array
    except RuntimeError as error:
        if get_decoder(syntax).is_available and syntax != uid.JPEGExtended12Bit:
            raise
        remedy = "pip install pylibjpeg pylibjpeg-libjpeg"
        raise EllipselexError(f"its compression, {syntax.name}, needs a decoder: {remedy}") from error
