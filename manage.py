#!/usr/bin/env python
from lesionweb.cli.main import main

if __name__ == "__main__":
    main()
