"""The page's entry point."""

import gc

from pyscript import window

try:
    # Imports make many objects and no garbage, so collecting would only slow them.
    gc.disable()
    import archives  # noqa: F401

    from imm.app.browser.shell import Shell

    shell = Shell()
    shell.start()
    gc.freeze()
    gc.enable()
except Exception as error:
    window.immFailed(str(error))
    raise
