site:
  title: tidepool (demo)
  notice: This is a demo. The project, its people, its issues and its results are all made up.
