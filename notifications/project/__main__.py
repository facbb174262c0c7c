from notifications.project.cli import main

main()
