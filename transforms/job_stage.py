"""What every stage of the graph has in common."""

import apache_beam as beam

from medveil.schemas.job import JobRef


class JobStage(beam.PTransform):
    def __init__(self, ref: JobRef) -> None:
        super().__init__()
        self.ref = ref
