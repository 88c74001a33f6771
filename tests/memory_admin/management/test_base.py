import subprocess

import pytest
from django.core.management import CommandError, call_command

from tests.services import COMMAND, product_environment


@pytest.mark.parametrize("command", [["reindex"], ["runpass", "deep"], ["export"], ["import", "file"], ["resetlink"]])
def test_an_argument_that_is_not_utf_8_is_refused_in_one_line(db, command):
    with pytest.raises(CommandError, match="not valid UTF-8"):
        call_command(*command, "--org=acme", "--user=caf\udce9")


def test_a_command_on_a_new_data_folder_finds_its_tables(tmp_path):
    done = subprocess.run([COMMAND, "runpass", "deep"], env=product_environment(tmp_path), capture_output=True)
    assert done.returncode == 0, done.stderr
