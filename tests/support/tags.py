"""One sentence, with its entities tagged in each scheme and spelling."""

TOKENS = ["Ann", "Marie", "Lee", "Bob", "Eve", "Ray", "saw", "Oslo"]
ENTITIES = [("Ann Marie Lee", "PER"), ("Bob", "PER"), ("Eve Ray", "PER"), ("Oslo", "LOC")]
SPELLINGS = {
    "usual": "B-PER I-PER I-PER B-PER B-PER I-PER O B-LOC",
    "underscores": "B_PER I_PER I_PER B_PER B_PER I_PER O B_LOC",
    "small letters": "b-PER i-PER i-PER b-PER b-PER i-PER o b-LOC",
    "a zero": "B-PER I-PER I-PER B-PER B-PER I-PER 0 B-LOC",
    "marks last": "PER-B PER-I PER-I PER-B PER-B PER-I O LOC-B",
    "ends and singles": "B_PER I_PER E_PER S_PER B_PER E_PER O S_LOC",
    "lasts and units": "B-PER I-PER L-PER U-PER B-PER L-PER O U-LOC",
    "middles": "B-PER M-PER E-PER S-PER B-PER E-PER O S-LOC",
    "only ends": "I-PER I-PER E-PER E-PER I-PER E-PER O E-LOC",
}
