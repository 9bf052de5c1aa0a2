import sys

from medveil.runners.cli import main

sys.exit(main())
