"""Sound input with a few edits, which reaches further into a parser than noise does."""

from hypothesis import strategies as st

BYTES = st.binary(max_size=3) | st.sampled_from([b"\0" * 8, b"\xff" * 8, b"\x7f\xff\xff\xff"])


def mangled(samples, inserts=BYTES):
    """One of the samples, text or bytes, in which up to five short stretches are replaced."""

    @st.composite
    def edited(draw):
        content = draw(st.sampled_from(samples))
        for inserted in draw(st.lists(inserts, min_size=1, max_size=5)):
            at = draw(st.integers(0, len(content)))
            length = draw(st.sampled_from([len(inserted), len(inserted), 0, 1, 9]))
            content = content[:at] + inserted + content[at + length :]
        return content

    return edited()
