"""A Spark cluster on this machine, for the tests and the benchmark."""

import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

import swivel


@contextmanager
def local_cluster() -> Iterator[SparkSession]:
    """Starts two executor processes of one core each, on loopback."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        # Workers write under SPARK_HOME, so it is a folder of links.
        for entry in Path(pyspark.__file__).parent.iterdir():
            if entry.name != "work":
                Path(scratch, entry.name).symlink_to(entry)
        os.environ.update(
            SPARK_HOME=scratch,
            SPARK_SCALA_VERSION="2.13",
            SPARK_LOCAL_IP="127.0.0.1",
            SPARK_LOCAL_HOSTNAME="localhost",
            PYSPARK_PYTHON=sys.executable,
        )
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.master.rest.enabled": "false",
            "spark.executorEnv.PYTHONPATH": str(Path(swivel.__file__).parent.parent),
            "spark.sql.shuffle.partitions": "4",
            "spark.sql.warehouse.dir": str(Path(scratch, "warehouse")),
        }
        on_interrupt = signal.getsignal(signal.SIGINT)
        with SparkSession.builder.master("local-cluster[2,1,1024]").config(map=dict(settings)).getOrCreate() as session:
            yield session
        # Spark leaves its own handler behind.
        signal.signal(signal.SIGINT, on_interrupt)
