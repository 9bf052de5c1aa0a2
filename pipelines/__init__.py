"""The graphs, and the functions that run them."""

from medveil.pipelines.evaluation import evaluate
from medveil.pipelines.graph import Anonymize
from medveil.pipelines.launch import anonymize

__all__ = ["Anonymize", "anonymize", "evaluate"]
