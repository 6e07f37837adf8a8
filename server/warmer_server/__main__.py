from warmer_server.cli.main import main

if __name__ == "__main__":
    main(prog_name="warmer")
