import sys

from handyman.cli.main import main

sys.exit(main())
