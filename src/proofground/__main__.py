from proofground.cli import main

main()
