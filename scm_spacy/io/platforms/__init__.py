"""What is peculiar to each social platform.

A `Platform` turns nested JSON records into posts. Flat records, such as Reddit's, are read as any
table is, and their texts are mended afterwards.
"""

from scm_spacy.io.platforms import bluesky, mastodon, meta, telegram, twitter
from scm_spacy.io.platforms.base import Platform, Record

PLATFORMS: dict[str, Platform] = {
    module.PLATFORM.name: module.PLATFORM for module in (bluesky, mastodon, twitter, telegram, meta)
}


def platform_of(record: Record) -> Platform | None:
    return next((platform for platform in PLATFORMS.values() if platform.claims(record)), None)
