"""Every number that the evidence and the advice rest on, apart from the user's settings.

docs/evidence.md explains them. Score a change with a replay of real history, and with `benchmarks.overnight`.
"""

from datetime import timedelta

# How rates change. Fitted to two periods of dask/distributed, and then rounded.

FLAKY_AT_FIRST = 0.28  # of the tests that ever fail, the share that are flaky when their history begins
DAYS_TO_TURN_FLAKY = 1000  # each of these is a mean wait
DAYS_TO_FADE = 300  # to a quarter of its rate, as when a burst ends or one of its causes is fixed
DAYS_TO_BE_CURED = 800
DAYS_TO_BREAK = 20_000  # with no new commit, as when a dependency changes
DAYS_BROKEN = 8
BROKEN_RATE = 0.98
BROKEN_AT_FIRST = 0.005
NEW_ERROR = 0.02  # the chance that some other error hits a test within the forecast

# What a commit does. Fitted to short histories whose cause is known.

COMMITS_TO_CHANGE = 1000  # until one breaks a test, and as many until one makes it flaky
BAD_COMMIT_STAYS = 0.7  # the chance that the next commit does not take it back
COMMITS_BROKEN = 10
COMMITS_TO_RELAND = 8  # a bad commit that was reverted may come back
COMMITS_TO_FORGET = 5  # but seldom much later
SIGN_OF_A_BAD_COMMIT = 20  # how much likelier a revert, say, is after a bad commit than after a flake
RETRY_FAILS_TOO = 0.3  # at least, since it meets the same machine and the same leftovers

# From chances to decisions.

FORECAST_DAYS = 30
FIXED_BELOW = 0.25  # the chance of failing again
LIKELY = 0.5
SURE = 0.9
TOO_UNLUCKY = 0.05
FEW = 3  # failures for a rate or a clue, commits for a proof, tests for a group, unread runs for a gap
RECURRING = 5  # so many separate times are no coincidence

# Time.

ONE_OCCASION = timedelta(hours=6)  # the jobs of a commit start within this
MEANWHILE = timedelta(hours=1)  # so near an outage, its error in another job belongs to it
JOB_DROPPED_AFTER = timedelta(days=35)  # a monthly job has run again by then
LONGEST_PAUSE = timedelta(days=3)  # between runs. A longer one is no part of CI's usual pace
DAYS_UNTIL_OVER = 14  # an error that others have outlasted by so long is no longer the main one
BRANCHES_LAG = timedelta(days=2)  # so long after its fix, branches still have a breakage

# Mass failures in a suite so large that some tests flake in every run.

RUNS_FOR_A_BASELINE = 8
TIMES_THE_BASELINE = 3
MAX_BASELINE = 30  # with one error

# Joining signatures into causes. `benchmarks.causes` scores a change.

SHARED_WORDS = 0.6  # of all the words in two headlines that are alike
SHARED_FAILURES = 0.75  # of each of two errors that come together
GAPS_APART = 2  # two flakes that begin together are first seen within so many of their usual gaps

# Clues.

MAX_P_VALUE = 0.01  # once it is multiplied by the number of suspects
FALSE_CLUES = 0.05  # the share of all clues that may be chance
TIMES_AS_OFTEN = 3  # or as long
RUNS_COMPARED = 40  # a test's latest failures, and as many passes
EXCEPTIONS = 0.1  # the share of runs that may go against a suspect, as a test may flake for other reasons too
BETTER_THAN_RIVALS = 20  # how much better an order must explain the failures than the date or the job does
NOT_RULED_OUT = 200  # a suspect that explains them so much worse than the best is still named
ONSET_LEFT_OUT = 0.02  # the chance that the commit is before the range, and again that it is after it
NOTICEABLE_SECONDS = 0.15  # raising an error and writing it out takes some time too
AT_THE_LIMIT = 0.04  # the share by which runs that one time limit has stopped still differ
