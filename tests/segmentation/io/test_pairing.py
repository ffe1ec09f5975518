import pytest
from hypothesis import given
from hypothesis import strategies as st

from segmentation.io.entries import printable
from segmentation.io.names import parse_name
from segmentation.io.pairing import CaseIndex, name_cases


def photo_of(mask, *photos):
    index = CaseIndex()
    for path in photos:
        index.add(parse_name(path), path)
    (match,) = index.match([parse_name(mask)], "reference")
    return None if not match or match.doubt else f"one of {match.rivals + 1}" if match.rivals else match.case


@pytest.mark.parametrize(
    ("mask", "photo"),
    [
        ("a/ISIC_1_segmentation.png", "a/ISIC_1.jpg"),
        ("masks/isic_1_MASK.PNG", "images/ISIC_1.JPG"),
        ("labels/1.png", "imgs/1.jpg"),
        ("x/1_gt.bmp", "x/1.jpg"),
        ("1-Pred.png", "1.jpg"),
        ("p/ISIC_1_Predicted_Mask.png", "ISIC_1.jpg"),
        ("p/1.jpg.npy", "1.jpg"),
        ("p/1.jpg_mask.png", "1.jpg"),
        ("1_segmentation_anna.png", "1.jpg"),
        ("mask_1.png", "img_1.png"),
        ("back_lesion_mask.png", "back_lesion.jpg"),
        ("case 1/mask.png", "case 1/image.jpg"),
        ("PH2/IMD1/IMD1_lesion/IMD1_lesion.bmp", "PH2/IMD1/IMD1_Dermoscopic_Image/IMD1.bmp"),
        ("ISIC-2017_Test_v2_Part1_GroundTruth.zip/1_segmentation.png", "ISIC-2017_Test_v2_Data.zip/1.jpg"),
    ],
)
def test_mask_finds_its_photo_among_near_misses(mask, photo):
    assert photo_of(mask, "ISIC_10.jpg", "11.jpg", "back.jpg", "case 2/image.jpg", photo) == photo


def test_folders_decide_between_namesakes():
    photos = ["train/images/1.jpg", "val/images/1.jpg", "images/north/2.jpg", "images/south/2.jpg"]
    assert photo_of("masks.zip/validation/1.png", *photos) == "val/images/1.jpg"
    assert photo_of("masks/south/2.png", *photos) == "images/south/2.jpg"
    assert photo_of("test/masks/1.png", *photos) is None
    assert photo_of("masks/2.png", *photos) == "one of 2"


@given(
    st.sets(
        st.tuples(
            st.sampled_from(["train", "test"]),
            st.sampled_from(["a", "b"]),
            st.from_regex(r"[0-9x_]{1,3}[0-9]", fullmatch=True),
        ),
        min_size=1,
    ),
    st.sampled_from(["", "_mask", "_Segmentation", "-gt", "_LESION", "_pred"]),
    st.sampled_from(["{split}/{kind}/{site}", "{kind}/{site}/{split}", "{site}/{split}_{kind}"]),
)
def test_every_mask_finds_its_own_photo_and_every_case_its_own_name(cases, suffix, layout):
    def path(case, kind, ending):
        return f"{layout.format(split=case[0], site=case[1], kind=kind)}/{case[2]}{ending}"

    photos = [path(case, "images", ".jpg") for case in sorted(cases)]
    assert [photo_of(path(case, "masks", f"{suffix}.png"), *photos) for case in sorted(cases)] == photos
    assert len(set(name_cases([parse_name(each) for each in photos]))) == len(photos)


def test_only_colliding_names_get_their_folder():
    paths = [
        "set/train/images/1.jpg",
        "set/val/images/1.jpg",
        "set/north/2.jpg",
        "set/south/2.jpg",
        "set/3.jpg",
        "4.jpg",
    ]
    assert name_cases([parse_name(path) for path in paths], taken=["4"]) == [
        *("train/1", "validation/1", "north/2", "south/2", "3", "4-2")
    ]


@pytest.mark.parametrize(
    ("path", "split", "category"),
    [
        ("ISIC2018_Task1-2_Training_Input/1.jpg", "train", ""),
        ("ISIC-2017_Validation_Data.zip/1.jpg", "validation", ""),
        ("data/val/Melanoma/1.jpg", "validation", "melanoma"),
        ("TestDataset/benign/1.jpg", "test", "benign"),
        ("patch test photos/1.jpg", "", ""),
    ],
)
def test_folders_give_split_and_class(path, split, category):
    assert (parse_name(path).place.split, parse_name(path).place.category) == (split, category)


@pytest.mark.parametrize(
    "path",
    [
        *("__MACOSX/a/1.jpg", "a/._1.jpg", "a/Thumbs.db", ".DS_Store", "LICENSE.txt", "ATTRIBUTION.txt", "~$a.xlsx"),
        *("ISIC_1_superpixels.png", "ISIC_1_attribute_streaks.png", "IMD1/IMD1_roi/IMD1_R1_Label4.bmp", "notes.pdf"),
    ],
)
def test_clutter_is_passed_over_with_a_reason(path):
    assert parse_name(path).kind == "other" and parse_name(path).reason


@given(st.lists(st.one_of(st.text(max_size=4), st.sampled_from(["/", "_mask", ".png", "val", "img", ".", "_"]))))
def test_any_name_gives_a_case_name_that_stays_inside_a_folder(pieces):
    name = parse_name(printable("".join(pieces)) + ".png")
    if name.kind != "other":
        assert not {"", ".", ".."} & {part for case in name_cases([name, name]) for part in case.split("/")}
