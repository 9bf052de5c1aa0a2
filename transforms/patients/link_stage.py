import functools
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import apache_beam as beam
from apache_beam.pvalue import TaggedOutput

from medveil.schemas.job import JobRef
from medveil.schemas.patients import Link
from medveil.schemas.report import Hint
from medveil.transforms.batches import shard_of
from medveil.transforms.job_stage import Collections, Groups, JobStage
from medveil.transforms.patients import spaces, stored
from medveil.transforms.patients.links import Shard, first_claims, home_of
from medveil.transforms.patients.parcels import all_in, opened, parcels_by_shard, sealed
from medveil.transforms.workspace import open_workspace

# Beam has no loops. Each round follows one more link; before some, the standards' numbers that are left become keys.
ROUNDS = (None, None, None, spaces.STANDARD_PATIENT, spaces.FHIR_PATIENT, None)
_OFFERS, _WAITING, _SETTLED = range(3)  # what a parcel holds: offers, or a shard with links to follow or without


class FollowLinks(JobStage):
    """This run's links in; the shards of the `table` of claims, the count of known `keys`, and `hints` out."""

    @beam.typehints.no_annotations
    def expand(self, links: beam.PCollection) -> Collections:
        ref, start = self.ref, links.pipeline | beam.Impulse()
        by_value = {
            "new": links,
            "stored": vault_files(start, stored.LINKS, ref) | "Read links" >> beam.FlatMap(_read_links, ref),
            "every": start | "Every shard" >> beam.FlatMap(_every_shard, ref.shards),
        }
        first = (
            by_value
            | beam.CoGroupByKey()
            | "Save" >> beam.FlatMap(_begin, ref).with_outputs("keys", "hints", main="sent")
        )
        sent = first.sent
        for number in range(1, len(ROUNDS) + 1):
            sent = (
                sent
                | f"By value {number}" >> beam.GroupByKey()
                | f"Round {number}" >> beam.FlatMap(_go_on, number, ref)
            )
        return {"table": sent, "keys": first.keys, "hints": first.hints}


def vault_files(start: beam.PCollection, prefix: str, ref: JobRef) -> beam.PCollection:
    return start | "List the vault" >> beam.FlatMap(_list_vault, prefix, ref) | beam.Reshuffle()


def links_by_home(links: Iterable[Link], shards: int) -> Iterator[tuple[int, bytes]]:
    return parcels_by_shard(((home_of(link), link) for link in links), shards)


def shard_in(table: Iterable[tuple[int, bytes]]) -> Shard:
    ((_, parcel),) = table
    shard: Shard = opened(parcel)
    return shard


def _list_vault(_: bytes, prefix: str, ref: JobRef) -> list[str]:
    return open_workspace(ref).earlier_shards(prefix)


def _every_shard(_: bytes, shards: int) -> list[tuple[int, None]]:
    return [(shard, None) for shard in range(shards)]


def _read_links(path: str, ref: JobRef) -> Iterator[tuple[int, bytes]]:
    return links_by_home(stored.read_links(open_workspace(ref), path), ref.shards)


@functools.lru_cache(maxsize=1)
def _withdrawn(ref: JobRef) -> frozenset[str]:
    return frozenset(open_workspace(ref).settings.patients.withdrawn)


def _begin(group: tuple[int, Groups], ref: JobRef) -> Iterator[Any]:
    number, groups = group
    new, old = set(all_in(groups["new"])), set(all_in(groups["stored"]))
    stored.write_links(open_workspace(ref), number, new - old)
    links, withdrawn = new | old, _withdrawn(ref)
    own_withdrawn = frozenset(key for key in withdrawn if shard_of(key, ref.shards) == number)
    patients = {link.target for link in links if link.source == link.target}
    yield from _send(number, first_claims(links, withdrawn, own_withdrawn), 0, ref)
    yield TaggedOutput("keys", sum(one.space == spaces.KEY for one in patients))
    yield TaggedOutput("hints", Counter({Hint.UNMATCHED_KEYS: len(own_withdrawn - {one.value for one in patients})}))


def _go_on(group: tuple[int, Iterable[tuple[int, bytes]]], rounds_done: int, ref: JobRef) -> Iterator[Any]:
    number, (*offers, own) = group[0], sorted(group[1], key=lambda sent: sent[0])
    if not offers and own[0] == _SETTLED:
        yield number, own
        return
    shard = shard_in([own])
    shard.take(all_in(parcel for _, parcel in offers))
    yield from _send(number, shard, rounds_done, ref)


def _send(number: int, shard: Shard, rounds_done: int, ref: JobRef) -> Iterator[tuple[int, tuple[int, bytes]]]:
    if rounds_done < len(ROUNDS):
        offers = shard.follow(ROUNDS[rounds_done])
        for target, parcel in parcels_by_shard(((offer[0].value, offer) for offer in offers), ref.shards):
            yield target, (_OFFERS, parcel)
    else:
        shard.waiting = []
    yield number, (_WAITING if shard.waiting else _SETTLED, sealed(shard))
