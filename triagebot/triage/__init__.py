"""One poll: which reports are due, the policy, the comment and the outbox."""
