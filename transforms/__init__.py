"""The stages of the graph, a package each: plain functions, and a thin PTransform over them."""
