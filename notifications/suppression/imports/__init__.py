"""Takes over the lists that providers export: what a file is, what each row shows, and what follows."""
