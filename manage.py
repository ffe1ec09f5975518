#!/usr/bin/env python
from lesionweb.cli import main

if __name__ == "__main__":
    main()
