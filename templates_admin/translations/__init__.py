"""The pages about translations, and exchanging wording with translators as XLIFF."""
