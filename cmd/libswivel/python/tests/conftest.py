import signal

# A shell starts a background job with interrupts ignored, and the tests that send one would never end.
signal.signal(signal.SIGINT, signal.default_int_handler)
