"""The page's entry point."""

from pyscript import window

try:
    from imm.app.browser.shell import Shell

    Shell().start()
except Exception as error:
    window.immFailed(str(error))
    raise
