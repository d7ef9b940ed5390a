"""Published estimators of white Gaussian noise. Each maps an N×C×H×W float tensor on 0..1 to N levels."""
