"""The pages: the library, the editor, drafts, review, signatures, release, withdrawal, own addresses and onboarding."""
