"""Planning an experiment by simulating it and refitting the simulated participants."""
