"""The plain, frozen values that flow from the sources to the signals."""
