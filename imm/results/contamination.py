"""What a diffusion fit says, before all else, of contaminants that it cannot absorb."""

UNABSORBED = (
    "The estimates cannot be trusted as they stand: more responses are random in angle and in "
    "time than the model can absorb, and they bias the guesses, the threshold and the drift. "
    "The formula 'p_outlier ~ 1' estimates their share. If the model itself misses the times, "
    "'ndt_range ~ 1' or 'drift_sd ~ 1' may help."
)
TOO_FAST = (
    "The estimates cannot be trusted as they stand: more responses look like fast guesses than "
    "the model can absorb. Leave out the fastest trials."
)
UNDECIDED = (
    "The estimates may be biased, and these trials cannot show whether they are: some of the "
    "fastest responses are random, and such responses may come at later times too, where they "
    "pass for guesses. The formula 'p_outlier ~ 1' gives intervals that allow for that."
)
WARNINGS = (UNABSORBED, TOO_FAST, UNDECIDED)
