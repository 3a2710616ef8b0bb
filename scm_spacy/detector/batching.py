"""Sub-batches of like length, so that the encoder reads little padding."""

from collections.abc import Sequence


def sub_batches(lengths: Sequence[int], max_pieces: int, max_padding: int) -> list[list[int]]:
    """Group the indices of `lengths`, longest first.

    A group holds at most `max_pieces` wordpieces once padded (or one text), of which at most
    `max_padding` are padding: past that, another call of the encoder is the cheaper choice.
    """
    groups: list[list[int]] = []
    longest = padding = 0
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        padding += longest - lengths[index]
        if groups and padding <= max_padding and (len(groups[-1]) + 1) * longest <= max_pieces:
            groups[-1].append(index)
        else:
            groups.append([index])
            longest, padding = lengths[index], 0
    return groups
