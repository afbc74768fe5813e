"""onnxruntime, on the CPU and with its telemetry off."""

import os
from pathlib import Path
from typing import Any


def onnxruntime() -> Any:
    """The module, or None where it is not installed."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        import onnxruntime
    except ImportError:
        return None
    onnxruntime.disable_telemetry_events()  # In case the user's program imported it first.
    return onnxruntime


def onnx_session(model: Path | bytes, *, optimise: bool = True) -> Any:
    """A session with a thread for each core, or `OMP_NUM_THREADS`."""
    runtime = onnxruntime()
    options = runtime.SessionOptions()
    threads = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = int(threads) if threads.isdigit() else 0
    if not optimise:
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return runtime.InferenceSession(model, options, ["CPUExecutionProvider"])
