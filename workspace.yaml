load_from:
  - python_module:
      module_name: certpipe.definitions
      location_name: certpipe
