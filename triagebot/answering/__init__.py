"""From a new report to a comment: sync, the rules, the policy, the comment and the outbox."""
