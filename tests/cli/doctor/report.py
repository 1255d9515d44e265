"""Running `handyman doctor`, and reading its report."""

import re


class Report:
    def __init__(self, site, *arguments, **variables):
        done = site.cli("doctor", *arguments, **variables)
        self.status, self.text = done.returncode, done.stdout
        assert "Traceback" not in done.stderr, done.stderr
        assert "broke off" not in self.text
        self.findings = re.findall(r"^(ok|skip|warn|FAIL) +(\w+) +(.*(?:\n +.*)*)", self.text, re.MULTILINE)
        assert self.findings, done.stderr
        assert self.status == bool(self.subjects("FAIL")), self.text

    def subjects(self, level):
        return {subject for given, subject, _ in self.findings if given == level}

    def said(self, level, subject):
        texts = [text for *start, text in self.findings if start == [level, subject]]
        assert texts, self.text
        return "\n".join(texts)
