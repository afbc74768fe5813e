"""One run of SetFit: a job as JSON on standard input, and its predictions in the file named.

`record_setfit.py` starts this with `python -P`, or our `datasets.py` would hide the package of that
name. All settings are SetFit's defaults, but that each text gives 20 pairs of each kind, as in
its paper, and that the head is fitted with three penalties: the default is heavy for many classes.
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import torch
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

if __name__ == "__main__":
    job = json.load(sys.stdin)
    torch.set_num_threads(1)
    model = SetFitModel.from_pretrained(job["encoder"], device="cpu")
    with tempfile.TemporaryDirectory() as scratch:
        settings = TrainingArguments(
            output_dir=scratch,
            num_iterations=20,
            save_strategy="no",
            report_to="none",
            show_progress_bar=False,
        )
        rows = Dataset.from_dict({"text": job["texts"], "label": job["labels"]})
        trainer = Trainer(model=model, args=settings, train_dataset=rows)
        start = time.process_time()
        trainer.train()
        seconds = time.process_time() - start
    told, test, predicted = model.encode(job["texts"]), model.encode(job["test"]), []
    for C in (1, 10, 100):
        head = model.model_head.set_params(C=C, max_iter=1_000).fit(told, job["labels"])
        predicted.append(head.predict(test).tolist())
    Path(sys.argv[1]).write_text(json.dumps({"predicted": predicted, "seconds": seconds}))
