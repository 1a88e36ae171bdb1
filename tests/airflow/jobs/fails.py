"""Fails with the token in its traceback, as a careless job might."""

import os

raise ValueError("no fares for " + os.environ["OPENLINEAGE__TRANSPORT__AUTH__API_KEY"])
