"""python -m lmreport"""

from lmreport.cli import main

main()
