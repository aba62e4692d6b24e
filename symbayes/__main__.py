from symbayes.cli import run

run()
