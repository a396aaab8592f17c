"""The error that users see."""


class InputError(ValueError):
    """Something the user gave cannot be used. The message names the cause and the cure.

    Examples
    --------
    >>> try:
    ...     imm.read(pd.DataFrame({"error": [0.1, -0.4]}), unit="turns")
    ... except imm.InputError as error:
    ...     print(error)
    unit cannot be 'turns'. Use 'radians' or 'degrees'.
    """
