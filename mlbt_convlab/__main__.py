"""`python -m mlbt_convlab`, which is also what `torchrun -m mlbt_convlab` starts."""

from mlbt_convlab.cli.main import main

if __name__ == "__main__":
    main()
