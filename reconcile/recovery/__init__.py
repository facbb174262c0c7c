"""Recovery after a restore, or a failover that lost changes. The time that was lost is called the gap.

`detection` notices the gap and pauses sending, which `gate` enforces. `held_notices` takes each notice that may have
been sent in the gap off the queue, `searches` asks the providers about it, and `lost_attempts` records what they
know. A person decides on the rest, and ends the pause through `services`.
"""
