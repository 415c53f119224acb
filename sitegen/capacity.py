"""GitHub's limits on size, and warnings that come well before them."""

from collections.abc import Iterator, Mapping

SITE_FILES = 45_000
SITE_BYTES = 700 << 20
FILE_BYTES = 70 << 20
STORE_BYTES = 2 << 30
CACHE_BYTES = 9 << 30

_SHORTER = "A shorter history.retention_days helps."


def site_warnings(sizes: Mapping[str, int]) -> Iterator[str]:
    """`sizes`: of each file, by its path."""
    if len(sizes) > SITE_FILES or sum(sizes.values()) > SITE_BYTES:
        yield (
            f"The site has {len(sizes):,} files and {sum(sizes.values()) >> 20:,} MB. GitHub Pages takes at most "
            f"1 GB, and deployments of 57,000 files have run into its ten-minute limit. {_SHORTER}"
        )
    if (largest := max(sizes.values(), default=0)) > FILE_BYTES:
        yield (
            f"One file of the site has {largest >> 20:,} MB. GitHub refuses a file of 100 MB on a branch, "
            f"so a site that is published from one will stop being updated. {_SHORTER}"
        )


def store_warnings(size: int) -> Iterator[str]:
    if size > STORE_BYTES:
        yield (
            f"The store has {size >> 20:,} MB. The Actions cache holds 10 GB for the whole repository, and up to "
            f"three copies of the store. A backup of more than 4 GB cannot be restored. {_SHORTER}"
        )


def cache_warnings(in_all: int, stores: int) -> Iterator[str]:
    if in_all > CACHE_BYTES:
        yield (
            f"The Actions cache holds {in_all >> 20:,} MB, of which {stores >> 20:,} MB are copies of the store. "
            "Past 10 GB, GitHub evicts what was used longest ago. If that is the store, the next run falls back "
            "on a backup, and reads up to a day's results again."
        )
