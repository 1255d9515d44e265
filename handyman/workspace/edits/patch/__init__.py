"""Unified diffs as small models write them: read leniently, applied all or nothing."""
