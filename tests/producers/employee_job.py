"""The example job of examples/spark/, and the real MySQL that it needs."""

import os
import secrets
import shutil
from pathlib import Path

from lineway.local import conda
from lineway.local.files import write_private
from lineway.local.ports import LOOPBACK, free_port
from lineway.local.server import LocalServer
from tests.support import spark as real_spark

EXAMPLE = Path(__file__).parents[2] / "examples" / "spark"


class HrDatabase(LocalServer):
    """MySQL on loopback, holding the example's table."""

    name = "MySQL"

    def _launch(self):
        self.port, self.password = free_port(), secrets.token_hex(16)
        setup = self.data_dir / "setup.sql"
        login = f"ALTER USER root@localhost IDENTIFIED BY '{self.password}';\n"
        write_private(setup, login + (EXAMPLE / "hr.sql").read_text())
        mysqld = [
            conda.environment(["mysql-server=9"]) / "bin" / "mysqld",
            "--no-defaults",
            *(["--user=root"] if os.geteuid() == 0 else []),
            f"--datadir={self.data_dir / 'data'}",
            "--innodb-flush-method=nosync",
            "--skip-log-bin",
        ]
        self._set_up([*mysqld, "--initialize-insecure"])
        network = [f"--bind-address={LOOPBACK}", f"--port={self.port}", "--socket=mysql.sock", "--mysqlx=OFF"]
        self._spawn([*mysqld, *network, f"--init-file={setup}"])

    def _is_ready(self):
        return "ready for connections" in self.log_file.read_text()


def run_example(database, url, token, folder):
    spark = real_spark.install()
    spark.listener("1.37.0")
    real_spark.jar(real_spark.MYSQL_DRIVER)
    variables = {
        "LINEWAY_URL": url,
        "LINEWAY_TOKEN": token,
        "MYSQL_URL": f"jdbc:mysql://localhost:{database.port}/hr",
        "MYSQL_USER": "root",
        "MYSQL_PASSWORD": database.password,
    }
    spark.run("python", shutil.copy(EXAMPLE / "copy_employees.py", folder), cwd=folder, env=variables)
