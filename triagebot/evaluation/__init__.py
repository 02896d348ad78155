"""The backtest: what the bot would have said on the stored history, and how right it was."""
