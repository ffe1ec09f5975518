"""What `lesionweb --help` lists: our commands, in the order of use. A test fails when one is missing."""

GROUPS = {
    "Start": {"serve": "Run the site and its background workers"},
    "Without a database": {
        "segment": "Outline photos, with a built-in method or your ONNX model",
        "score": "Score predictions against reference masks, and compare them",
    },
    "A study": {
        "import_dataset": "Import photos, masks and tables into a dataset",
        "audit": "Find copies, leaks between splits and broken references",
        "import_predictions": "Add a model's masks as a method",
        "import_model": "Add an ONNX model as a method",
        "undo_import": "Take back what an import added",
        "tune": "Fit a method's parameters to a dataset's references",
        "evaluate": "Run methods on a dataset, and print their scores",
        "report": "Write a run's tables, charts and comparison",
        "export": "Write references or results for another tool",
    },
    "Look after the site": {
        "worker": "Run background workers without the site",
        "changepassword": "Set a user's password",
        "backup": "Write every row and file to one archive",
        "verify": "Check every stored file against its hash",
        "restore": "Restore a backup into an empty installation",
    },
}


def command_list() -> str:
    width = max(len(name) for commands in GROUPS.values() for name in commands) + 2
    groups = (
        "\n".join([f"{heading}:", *(f"  {name:{width}}{line}" for name, line in commands.items())])
        for heading, commands in GROUPS.items()
    )
    return "\n\n".join(
        [
            "usage: lesionweb COMMAND [options]",
            "Outline skin lesions in dermoscopy images, and see how good each method is.",
            *groups,
            "`lesionweb COMMAND --help` gives a command's options, and `lesionweb --version` the version.\n"
            "Django's own commands also run; `lesionweb help --commands` names them all.",
        ]
    )
