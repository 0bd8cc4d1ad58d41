"""What bfcheck knows of the Stan programs that brms writes, and of the fits behind them."""
