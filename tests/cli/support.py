import pytest

from elise.cli.main import main


def command(capsys, *arguments):
    """Return a command's exit status, standard output and standard error."""
    with pytest.raises(SystemExit) as stopped:
        main([str(argument) for argument in arguments])
    return stopped.value.code, *capsys.readouterr()
