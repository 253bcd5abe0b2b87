"""A short comparison of device selectors with the real kube-scheduler. Each form comes up once."""

import os
import unittest

from selectors_comparison import Outcome, compare
from selectors_grammar import FORMS


class Selectors(unittest.TestCase):
    def test_usher_agrees_with_kube_scheduler(self):
        self.assertTrue(compare(os.environ["USHER"], seed="public", count=sum(map(len, FORMS.values()))))

    def test_only_the_words_of_an_error_may_differ(self):
        def agree(*messages):
            return Outcome.agrees_with(*map(Outcome.of_failure, messages))

        self.assertTrue(agree("CEL runtime error: no such overload", "CEL runtime error: no such overload: _+_"))
        self.assertFalse(agree("CEL runtime error: no such key: <1>", "CEL runtime error: no such key: <2>"))
        self.assertFalse(agree("CEL runtime error: no such overload", "cannot allocate all claims"))
        self.assertFalse(agree("CEL compile error", "CEL compile error"))
