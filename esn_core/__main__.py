from esn_core.cli import main

main()
