"""Runs under la-caja's own Python: a job as JSON on standard input, the result on standard output.

la-caja is given our terms, so that stop words and stemming favour neither side.
"""

import json
import sys
import tempfile
import time

from la_caja import LaCaja


def run(job: dict, folder: str) -> dict:
    caja = LaCaja(db_path=f"{folder}/caja.db" if job["durable"] else None, rehidratar=True)
    start = time.perf_counter()
    for number, stems in enumerate(job["lines"], start=1):
        caja.caja.procesar_terminos(stems)
        if job["consolidate_every"] and number % job["consolidate_every"] == 0:
            caja.optimizar()
    return {
        "seconds": time.perf_counter() - start,
        "edges": caja.stats()["aristas"],
        "primed": {cue: caja.contexto_primado(cue, 5) for cue in job["cues"]},
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        json.dump(run(json.load(sys.stdin), scratch), sys.stdout)
